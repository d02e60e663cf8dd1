"""What the end-to-end tests share: the broker process, clients, and waiting on conditions."""
