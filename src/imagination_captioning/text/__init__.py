"""Rules that recognise similes and broken captions. These modules work only on text."""
