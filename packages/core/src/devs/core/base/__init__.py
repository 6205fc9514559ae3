"""What every other part needs: errors, names, times, locations, settings and diagnostics."""
