"""Where the work stands: sessions, plans, notes, saved state, and the briefing made from them."""
