"""One record for each public operation, in modules named as those of `lesionkit.ops`."""
