-- A room as format 1 stores it. Never regenerate this file.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE room (id INTEGER PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO "room" VALUES(1,'{"code": "ABCD2345", "teacher_key": "test-key", "signing_key": "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f", "activity": {"title": "The game", "url": "Beat_the_sampler?budget=3"}, "hides_answers": true, "polls": [{"question": {"lesson_name": "one", "lesson_title": "One", "screen_number": 1, "text": "Up?", "choices": ["Yes", "No"], "answer": "Yes"}, "is_revealed": false, "votes": {"ann": "No", "bob": "Yes"}, "final_voters": ["ann"]}, {"question": {"lesson_name": "one", "lesson_title": "One", "screen_number": 2, "text": "Up?", "choices": ["Yes", "No"], "answer": "Yes"}, "is_revealed": true, "votes": {"bob": "Yes"}, "final_voters": []}], "games": [{"board": "budget=3", "student": "ann", "picks": [5, 200, 400], "score": 84.1}, {"board": "budget=3", "student": "bob", "picks": [7], "score": null}], "nicknames": {"ann": "Zo\u00eb"}, "banned_nicknames": ["rude"]}');
COMMIT;
