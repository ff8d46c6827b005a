package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.trust.Look.Eviction;
import io.github.redislock.internal.trust.Look.Replica;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The fields of INFO replies. */
public record ServerInfo(Map<String, String> fields) {

    private static final Pattern REPLICA = Pattern.compile("slave\\d+");

    public static ServerInfo of(List<Reply> sections) {
        return parse(
                sections.stream().flatMap(section -> section.orThrow().text(0).lines()), ":");
    }

    public String get(String field) {
        return fields.getOrDefault(field, "");
    }

    public long number(String field) {
        return get(field).isEmpty() ? 0 : Reply.asNumber(get(field));
    }

    boolean isReplica() {
        return get("role").equals("slave");
    }

    String history() {
        return get("master_replid");
    }

    /** A server that never had another history shows only zeros here. */
    String formerHistory() {
        return get("master_replid2").matches("0*") ? "" : get("master_replid2");
    }

    Eviction eviction() {
        String policy = get("maxmemory_policy");
        if (policy.equals("noeviction") || get("maxmemory").equals("0")) {
            return Eviction.NONE;
        }
        return policy.isEmpty()
                ? Eviction.UNKNOWN
                : policy.startsWith("volatile") ? Eviction.EXPIRING_KEYS : Eviction.ANY_KEY;
    }

    List<Replica> replicas() {
        return fields.entrySet().stream()
                .filter(field -> REPLICA.matcher(field.getKey()).matches())
                .map(field -> parse(Stream.of(field.getValue().split(",")), "="))
                .filter(replica -> replica.get("state").equals("online"))
                .map(replica -> new Replica(
                        (replica.get("ip") + ":" + replica.get("port")).replace(' ', '_'),
                        replica.number("offset"),
                        replica.number("lag") < 3))
                .toList();
    }

    private static ServerInfo parse(Stream<String> pairs, String separator) {
        Map<String, String> fields = new HashMap<>();
        pairs.map(line -> line.split(separator, 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> fields.put(pair[0], pair[1]));
        return new ServerInfo(fields);
    }
}
