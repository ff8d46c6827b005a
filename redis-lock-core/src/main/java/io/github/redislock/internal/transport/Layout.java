package io.github.redislock.internal.transport;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What is behind a connection, which decides the keys that one script may touch. */
enum Layout {
    /** One server, which has shown that it keeps all keys together. */
    SINGLE,
    /** A node of a Cluster. */
    CLUSTER,
    /** Something that spreads keys over servers in a way of its own. */
    PROXY;

    Collection<List<Operation>> scriptsFor(List<Operation> operations) {
        if (this == SINGLE) {
            return List.of(operations);
        }
        // A proxy may hash the whole key, so even two locks in one slot may be on different servers.
        Function<Operation, Object> place =
                operation -> this == CLUSTER ? operation.keys.slot() : operation.keys.name();
        return operations.stream()
                .collect(Collectors.groupingBy(place, LinkedHashMap::new, Collectors.toList()))
                .values();
    }
}
