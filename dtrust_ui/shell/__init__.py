"""What all pages share: the page registry, the layout, the session and the player component.

The shell imports no feature. A feature keeps its state with `Session.get_state`, and affects
every page through `hooks.HOOKS`.
"""
