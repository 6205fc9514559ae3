"""What every other part needs: errors, paths, times, locations and settings."""
