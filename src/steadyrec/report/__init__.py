"""Self-contained HTML pages: their frame, charts and folders, and the scan's report."""
