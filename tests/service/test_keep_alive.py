import time

REQUEST = b"HEAD /nothing HTTP/1.1\r\nHost: localhost\r\n\r\n"


def test_an_idle_connection_outlasts_the_web_servers_default_of_five_seconds(client):
    with client.raw(REQUEST) as connection, connection.makefile("rb") as replies:
        first = list(iter(replies.readline, b"\r\n"))
        time.sleep(6)
        connection.sendall(REQUEST)
        assert replies.readline() == first[0]
