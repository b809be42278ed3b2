"""How messages reach a webhook, a chat and a mailbox."""

import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from search import alerts
from search.alerts import Channel, running
from search.errors import InputError

ODD_TITLE = "Harbour <!channel> @here [a](https://b.example) *bold*\r\nBcc: c@d.example \x1b[2J Fähre"


@pytest.mark.parametrize("status", [500, 404, 302])
def test_a_failed_delivery_is_kept_and_sent_in_order_later(vertical, db, publish, hook, status):
    alerts.add(vertical, db, "harbour", Channel.WEBHOOK, hook.url)
    hook.status = status
    for title in ("Harbour closes", "Harbour reopens"):
        publish(title, f"a.example/{len(title)}")
        assert str(status) in alerts.run(vertical, db)[0].error
    assert alerts.saved(db)[0].waiting == 2

    hook.status = 204
    assert alerts.run(vertical, db)[0].stories == 2
    assert [post["hits"][0]["title"] for post in hook.posts[2:]] == ["Harbour closes", "Harbour reopens"]
    assert hook.posts[0]["id"] == hook.posts[2]["id"]
    assert (alerts.saved(db)[0].waiting, alerts.saved(db)[0].error) == (0, "")


def test_a_webhook_can_stay_in_the_environment(vertical, db, publish, hook, monkeypatch):
    alerts.add(vertical, db, "harbour", Channel.SLACK, "${TEST_HOOK}")
    publish("Harbour reopens", "a.example/1")
    assert "${TEST_HOOK} is not set" in alerts.run(vertical, db)[0].error
    monkeypatch.setenv("TEST_HOOK", hook.url)
    alerts.run(vertical, db)
    assert hook.posts[0]["text"] == "Desk: 1 new match for harbour\n• Harbour reopens (wire)\nhttps://a.example/1"


def test_a_title_stays_text_in_a_chat_and_a_terminal(vertical, db, publish, hook, capsys):
    alerts.add(vertical, db, "harbour", Channel.SLACK, hook.url)
    alerts.add(vertical, db, "harbour", Channel.MATTERMOST, hook.url)
    alerts.add(vertical, db, "harbour")
    publish(ODD_TITLE, "a.example/@all")
    alerts.run(vertical, db)
    slack, mattermost = hook.posts
    for text in (slack["text"], mattermost["text"]):
        assert not [mark for mark in ("<", "@here", "\x1b", "\nBcc") if mark in text]
    assert slack["text"].endswith("\nhttps://a.example/@all")
    assert mattermost["text"].endswith("](https://a.example/@all)")
    assert slack["mrkdwn"] is False
    assert r"\[a\]\(https\://b.example\) \*bold\*" in mattermost["text"]
    assert "*bold* Bcc: c@d.example [2J Fähre" in capsys.readouterr().out


def test_many_stories_make_several_chat_messages(vertical, db, publish, hook, monkeypatch):
    monkeypatch.setattr(running, "STORIES_PER_CHAT_MESSAGE", 2)
    alerts.add(vertical, db, "*", Channel.SLACK, hook.url)
    for number in range(3):
        publish(f"Story {number}", f"a.example/{number}")
    alerts.run(vertical, db)
    assert [post["text"].count("•") for post in hook.posts] == [2, 1]


def test_slack_gets_a_message_a_second_and_the_pause_that_it_asks_for(vertical, db, publish, hook, skipped):
    for query in ("harbour", "reopens", "*"):
        alerts.add(vertical, db, query, Channel.SLACK, hook.url)
    publish("Harbour reopens", "a.example/1")
    hook.pauses = ["7"]
    assert [delivery.stories for delivery in alerts.run(vertical, db)] == [1, 1, 1]
    assert skipped == [0, 7, 1, 1]


def test_a_long_pause_is_kept_across_runs(vertical, db, publish, hook, skipped):
    alerts.add(vertical, db, "harbour", Channel.WEBHOOK, hook.url)
    publish("Harbour reopens", "a.example/1")
    hook.pauses = ["600"]
    for _ in range(2):
        assert "pause of 600 s" in alerts.run(vertical, db)[0].error
    skipped.append(600)
    assert (alerts.run(vertical, db)[0].stories, len(hook.posts)) == (1, 1)


def test_a_digest_gathers_the_matches_of_its_span(vertical, db, publish, hook, skipped):
    alerts.add(vertical, db, "harbour", Channel.WEBHOOK, hook.url, every=24 * 3600)
    for number, hours in enumerate([1, 10, 20, 10, 8]):
        skipped.append(hours * 3600)
        publish(f"Harbour {number}", f"a.example/{number}")
        alerts.run(vertical, db)
    assert [[hit["url"][-1] for hit in post["hits"]] for post in hook.posts] == [["0", "1", "2"], ["3", "4"]]


def test_a_digest_that_is_turned_off_sends_what_it_held(vertical, db, publish, hook):
    alerts.add(vertical, db, "harbour", Channel.WEBHOOK, hook.url, every=3600)
    publish("Harbour reopens", "a.example/1")
    assert (alerts.run(vertical, db)[0].stories, alerts.saved(db)[0].waiting) == (0, 1)
    alerts.add(vertical, db, "harbour", Channel.WEBHOOK, hook.url)
    assert alerts.run(vertical, db)[0].stories == 1


def test_mail_waits_for_its_server_and_no_text_becomes_a_header(vertical, db, publish, mail_server):
    alerts.add(vertical, db, "harbour OR =?utf-8?q?=0ABcc=3A_x?=", Channel.EMAIL, "desk@example.org")
    publish(ODD_TITLE, "a.example/1")
    assert "did not take it" in alerts.run(vertical, db)[0].error
    mailbox = mail_server()
    alerts.run(vertical, db)
    [letter] = mailbox.letters
    assert mailbox.recipients == ["desk@example.org"]
    assert "Bcc" not in letter
    assert letter["Subject"].startswith("Desk: 1 new match for harbour")
    assert "Fähre" in letter.get_content()
    assert "https://a.example/1" in letter.get_content()


def test_mail_logs_in_over_verified_tls_with_a_password_from_the_environment(
    vertical, db, publish, mail_server, monkeypatch, tmp_path
):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"bot@example.org", b"right"), handled=False)

    mailbox = mail_server(tls_context=tls, require_starttls=True, auth_required=True, authenticator=authenticator)
    monkeypatch.setenv("SEARCHBOT_SMTP_USER", "bot@example.org")
    monkeypatch.setenv("SEARCHBOT_SMTP_PASSWORD", "wrong")
    alerts.add(vertical, db, "harbour", Channel.EMAIL, "desk@example.org")
    publish("Harbour reopens", "a.example/1")

    assert "CERTIFICATE_VERIFY_FAILED" in alerts.run(vertical, db)[0].error
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert "refused the log-in" in alerts.run(vertical, db)[0].error
    monkeypatch.setenv("SEARCHBOT_SMTP_PASSWORD", "right")
    alerts.run(vertical, db)
    assert [letter["From"] for letter in mailbox.letters] == ["bot@example.org"]


@pytest.mark.parametrize(
    ("query", "channel", "address"),
    [
        (" ", Channel.STDOUT, ""),
        ("after:someday", Channel.STDOUT, ""),
        ("harbour", Channel.WEBHOOK, "file:///notes.txt"),
        ("harbour", Channel.SLACK, "hooks.example/x"),
        ("harbour", Channel.EMAIL, "a@example.org\nBcc: b@example.org"),
    ],
)
def test_an_alert_that_could_never_work_is_refused(vertical, db, query, channel, address):
    with pytest.raises(InputError):
        alerts.add(vertical, db, query, channel, address)
    assert alerts.saved(db) == []
