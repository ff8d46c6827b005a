-- Answers 2 if this very call has run before. The key has the time of the first run, and lasts until its deadline.
local function once(key)
  return call('SET', key, micros, 'NX', 'PX', ('%d'):format(ARGV[1] - now + 1)) and 1 or 2
end
