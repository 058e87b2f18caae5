"""The decoders of Tran and Okatani (2022), which are trained from scratch."""
