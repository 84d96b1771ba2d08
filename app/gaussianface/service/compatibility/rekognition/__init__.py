"""Amazon Rekognition's operations on faces and on collections of them."""
