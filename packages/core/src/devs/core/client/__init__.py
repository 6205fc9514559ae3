"""The client side of the resident: its protocol, and starting and stopping it. The hook imports this."""
