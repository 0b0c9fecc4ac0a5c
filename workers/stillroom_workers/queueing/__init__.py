"""dramatiq over Redis and over the spool, with the policy for jobs that fail."""
