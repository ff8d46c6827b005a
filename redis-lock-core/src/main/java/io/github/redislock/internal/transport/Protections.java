package io.github.redislock.internal.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockAdmin;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts into words what the supervisors know of their primaries. Of several, the weakest counts. */
final class Protections {

    private Protections() {}

    static LockAdmin.Status of(
            List<ConnectionSupervisor> supervisors, Policy policy, String transport, boolean wakeUps, long now) {
        Map<String, String> protections = new LinkedHashMap<>();
        protections.put("transport", transport);
        protections.put(
                "restartGrace",
                policy.timing().grace() == 0 ? "off" : policy.timing().grace() + " ms");
        protections.put("wakeUps", wakeUps ? "by message" : "by polling");
        List<PrimaryConnection> primaries = supervisors.stream()
                .flatMap(supervisor -> Stream.ofNullable(supervisor.primary()))
                .toList();
        if (!supervisors.isEmpty() && primaries.size() == supervisors.size()) {
            int acks = supervisors.stream()
                    .mapToInt(supervisor -> supervisor.trust.acksWanted())
                    .min()
                    .orElse(0);
            protections.put("replicaAcks", acks > 0 ? Integer.toString(acks) : "none, so a failover costs a grace");
            protections.put(
                    "evictionLedger",
                    primaries.stream().anyMatch(primary -> primary.witness.ledger()) ? "in use" : "not needed");
        }
        Optional<String> obstacle = supervisors.stream()
                .flatMap(supervisor -> obstacle(supervisor, now).stream())
                .findFirst();
        return new LockAdmin.Status(obstacle, Collections.unmodifiableMap(protections));
    }

    private static Optional<String> obstacle(ConnectionSupervisor supervisor, long now) {
        long grace = supervisor.trust.graceLeft(NANOSECONDS.toMillis(now));
        return supervisor.outage().or(() -> grace > 0 ? Optional.of(Policy.inGrace(grace)) : Optional.empty());
    }
}
