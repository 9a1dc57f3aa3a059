vim9script
# A wormhole plugin for Vim 9, as spec/wormhole.md describes it.
# Its project is the folder that Vim starts in.

import autoload 'wormhole/intents.vim'
import autoload 'wormhole/poll.vim'

command! WormholeStart poll.Start(fnamemodify(getcwd(), ':t'), intents.Queue)
command! WormholeStop poll.Stop() | intents.Forget()

# What the intents run. Redefine them to taste.
command! WormholeClose confirm qall
command! WormholeZen intents.ToggleZen()

augroup wormhole
  autocmd!
  autocmd VimEnter * WormholeStart
  autocmd VimLeavePre * WormholeStop
augroup END
