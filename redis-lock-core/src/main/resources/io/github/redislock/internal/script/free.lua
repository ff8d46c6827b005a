-- Ends a release by deleting its keys. The second result tells whether the lock has yet to be passed on to a waiter.
local function free(queued, ...)
  call('DEL', ...)
  if ledger then
    ledger.drop()
  end
  return 1, (queued or call('EXISTS', queue)) ~= 0
end
