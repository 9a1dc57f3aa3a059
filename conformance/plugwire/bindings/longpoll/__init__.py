"""spec/longpoll.md"""
