-- Ends a release by deleting its keys. The second result tells whether the lock has yet to be passed on to a waiter.
local function free(no_queue, ...)
  call('DEL', ...)
  if ledger then
    ledger.drop()
  end
  return 1, not no_queue and (queues_found == 'all' or call('EXISTS', queue) == 1)
end
