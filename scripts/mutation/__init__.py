"""scripts/mutate"""
