"""Line diffs, three-way merges and patches."""
