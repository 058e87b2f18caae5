"""Write folders that are ready for the Hub, and upload them. See docs/publish.md."""
