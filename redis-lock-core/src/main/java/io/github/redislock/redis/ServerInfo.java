package io.github.redislock.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;

/** The fields of INFO replies. */
record ServerInfo(Map<String, String> fields) {

    static ServerInfo parse(String text) {
        Map<String, String> fields = new HashMap<>();
        text.lines()
                .map(line -> line.split(":", 2))
                .filter(pair -> pair.length == 2)
                .forEach(pair -> fields.put(pair[0], pair[1]));
        return new ServerInfo(fields);
    }

    String get(String field) {
        return fields.getOrDefault(field, "");
    }

    boolean isReplica() {
        return get("role").equals("slave");
    }

    /** A replica that is still copying the data set cannot acknowledge anything, so it does not count. */
    boolean hasReplica() {
        return fields.entrySet().stream()
                .anyMatch(field ->
                        field.getKey().startsWith("slave") && field.getValue().contains("state=online"));
    }

    /** A lower bound, since Redis subtracts whole seconds. */
    long uptimeNanos() {
        return SECONDS.toNanos(Long.parseLong(fields.getOrDefault("uptime_in_seconds", "0")) - 1);
    }
}
