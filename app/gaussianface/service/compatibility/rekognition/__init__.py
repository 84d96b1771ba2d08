"""Amazon Rekognition's CompareFaces."""
