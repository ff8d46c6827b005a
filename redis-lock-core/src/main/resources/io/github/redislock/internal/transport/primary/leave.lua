-- Takes a process that holds no lease any more off the list. ARGV: its name. Others may still have that name in their
-- copies, so it is remembered for a while as one that no roll call need wait for.
local me = ARGV[1]
local version = call('HGET', record, 'version')
if version and call('EXISTS', members) == 1 then
  strike(me)
  call('ZREM', members, 'c' .. me)
  call('ZREMRANGEBYSCORE', members, decimal(2 * GRACE - now), '-1')
  call('ZADD', members, decimal(-now), 'l' .. me)
  call('HSET', record, 'version', decimal(version + 1))
end
return {1}
