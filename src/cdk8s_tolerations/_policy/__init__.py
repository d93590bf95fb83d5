"""`SchedulingPolicy`: calls that the API server carries out, as pods are made."""
