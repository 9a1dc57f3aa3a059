"""spec/stdio.md"""
