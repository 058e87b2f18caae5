"""From a captioner's candidates to published lines: choosing, fixing, exporting and converting them."""
