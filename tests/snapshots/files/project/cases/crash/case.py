import signal

print("giving up")
signal.raise_signal(signal.SIGTERM)
