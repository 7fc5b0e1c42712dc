import time


def wait_for_peer():
    time.sleep(600)


wait_for_peer()
