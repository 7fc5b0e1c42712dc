"""Makes reports from the harness's JSON, and runs the nightly matrix."""
