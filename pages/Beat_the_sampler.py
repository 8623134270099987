from dtrust_ui.classroom import game_entry
from dtrust_ui.demo_page import demo_view
from dtrust_ui.demo_page.page_state import PageState
from dtrust_ui.demos.game.demo import GAME
from dtrust_ui.shell.page_layout import render_page, render_strategy_file_errors

with render_page(
    __file__, "You choose what to label. Then a strategy plays the same board."
) as toolbar:
    render_strategy_file_errors()
    board = PageState(GAME.form)
    game_entry.sync_game_entry(board)
    with toolbar:
        settings = demo_view.render_toolbar(GAME, board)
    demo_view.render_player(
        GAME,
        board,
        settings,
        settings["budget"],
        cue=f"after {settings['picks']}",
        control_keys=game_entry.list_player_controls(settings),
    )
