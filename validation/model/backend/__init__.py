"""Every use of PyMC's, PyTensor's and nutpie's inner workings."""
