"""Reading the `.mat` files in which MatConvNet saves networks."""
