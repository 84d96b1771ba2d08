"""`gaussianface door`: watch cameras, ask the service, and publish one event for each visit."""
