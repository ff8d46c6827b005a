-- Finds out whether this is the `expected` server. A proxy, or a client that reconnects by itself, can put another behind
-- a connection without a sign.
if expected == nil then
  local text = $INFO$
  expected = $NAMES_THE_SERVER$
end
