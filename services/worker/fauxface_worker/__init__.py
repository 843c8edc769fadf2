"""The Celery app and the steps of each kind of job."""
