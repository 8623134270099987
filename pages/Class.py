import streamlit as st

from dtrust_ui.classroom import class_page, current_user, room, updates
from dtrust_ui.shell.page_layout import render_page
from dtrust_ui.shell.pages import CLASS

with render_page(__file__, "Questions and games for the whole room."):
    if room.active_room is None:
        st.info("No room is open. Start the dashboard with `dtrust --room` to open one.")
    elif current_user.is_teacher():
        class_page.render_teacher_view(room.active_room)
    else:
        updates.render_redirect(CLASS.path)  # server/student_page.py answers that request
