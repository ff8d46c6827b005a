-- Says who the server is. ARGV: 1 if it is a Cluster node.
-- Reply: the time, its replication id, its run id, its node id, and for how many seconds it has run. That is zero if
-- it was ever a replica, since nothing tells when it was promoted. Last, the time of the latest heartbeat, and Valkey's version.
local uptime = id('replication', 'master_replid2') == '' and tonumber(info('server', 'uptime_in_seconds')) or 0
return {now, id('replication', 'master_replid'), id('server', 'run_id'), ARGV[1] == '1' and own_node() or '', uptime,
  members and tonumber(call('HGET', record, 'at') or '') or 0, info('server', 'valkey_version') or ''}
