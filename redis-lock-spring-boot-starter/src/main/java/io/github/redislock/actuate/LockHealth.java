package io.github.redislock.actuate;

import io.github.redislock.LockAdmin;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The health of an application's locks, apart from the types that differ between Boot 3 and 4.
 *
 * @param status {@code UP} or {@code DOWN}
 */
public record LockHealth(String status, Map<String, Object> details) {

    /** With several locks, the details of each are under its bean's name. */
    public static LockHealth of(Map<String, LockAdmin> locks) {
        Map<String, Map<String, Object>> all = new LinkedHashMap<>();
        boolean up = true;
        for (Map.Entry<String, LockAdmin> lock : locks.entrySet()) {
            LockAdmin.Status status = lock.getValue().status();
            Map<String, Object> details = new LinkedHashMap<>();
            status.obstacle().ifPresent(reason -> details.put("reason", reason));
            details.putAll(status.protections());
            all.put(lock.getKey(), details);
            up &= status.obstacle().isEmpty();
        }
        return new LockHealth(
                up ? "UP" : "DOWN", all.size() == 1 ? all.values().iterator().next() : new LinkedHashMap<>(all));
    }
}
