-- Sets `runs` to 1, to 2 if this very call has run before, or to an error text. The key has the time of the first run,
-- and lasts until its deadline.
$include(clock)$
local marked = redis.pcall('SET', once_key, clock, 'NX', 'PX', ('%d'):format(millis_to_deadline + 1))
local runs = not marked and 2 or marked.err or 1
