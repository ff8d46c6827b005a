package io.github.redislock.internal.transport;

import io.github.redislock.LockAdmin;
import io.github.redislock.internal.transport.primary.ConnectionSupervisor;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.primary.RecoveryLog;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts into words what the supervisors know of their primaries. Of several, the weakest counts. */
final class Protections {

    private Protections() {}

    static LockAdmin.Status of(
            List<ConnectionSupervisor> supervisors, Policy policy, String transport, boolean wakeUps) {
        Map<String, String> protections = new LinkedHashMap<>();
        protections.put("transport", transport);
        protections.put("restartGrace", policy.graceMillis() + " ms");
        protections.put("wakeUps", wakeUps ? "by message" : "by polling");
        protections.put("replicaAcks", Integer.toString(policy.minimumAcks()));
        List<PrimaryConnection.Setup> setups = supervisors.stream()
                .flatMap(supervisor -> Stream.ofNullable(supervisor.primary()))
                .flatMap(primary -> Stream.ofNullable(primary.setup))
                .toList();
        if (!setups.isEmpty() && setups.size() == supervisors.size()) {
            protections.put(
                    "evictionLedger",
                    setups.stream().anyMatch(PrimaryConnection.Setup::hasLedger) ? "in use" : "not needed");
        }
        protections.put(
                "lastRecovery",
                supervisors.stream()
                        .flatMap(supervisor -> supervisor.recoveries.last().stream())
                        .max(Comparator.comparingLong(RecoveryLog.Past::endedAt))
                        .map(RecoveryLog.Past::text)
                        .orElse("none"));
        Optional<String> obstacle = supervisors.stream()
                .flatMap(supervisor -> supervisor.obstacle().stream())
                .findFirst();
        return new LockAdmin.Status(obstacle, Collections.unmodifiableMap(protections));
    }
}
