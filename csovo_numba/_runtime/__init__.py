"""What compiled code needs around it: the compile decorator, threads, memory limits and vector arithmetic."""
