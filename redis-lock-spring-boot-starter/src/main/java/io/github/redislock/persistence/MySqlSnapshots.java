package io.github.redislock.persistence;

import static java.util.Objects.requireNonNull;

import io.github.redislock.DataGuard;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeansException;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.util.ClassUtils;

/**
 * On MySQL and MariaDB at {@code REPEATABLE READ}, a transaction's first read fixes what all its later reads see. Work
 * under a later lock would then overwrite what other holders have committed, with no error.
 */
@Slf4j
public final class MySqlSnapshots implements DataGuard {

    /** Each driver's connection, and the path to the status that the server sent with its last reply. */
    private static final Map<String, String> STATUS = Map.of(
            "org.mariadb.jdbc.Connection", "context.serverStatus",
            "com.mysql.cj.jdbc.JdbcConnection", "session.serverSession.statusFlags");

    private static final int IN_TRANSACTION = 1;

    private final Map<Class<?>, String> drivers = new HashMap<>();
    private final AtomicBoolean warned = new AtomicBoolean();

    public MySqlSnapshots(@Nullable ClassLoader loader) {
        STATUS.forEach((type, path) -> {
            if (ClassUtils.isPresent(type, loader)) {
                drivers.put(ClassUtils.resolveClassName(type, loader), path);
            }
        });
    }

    @Override
    public Optional<String> whyReadsWouldBeStale() {
        return drivers.isEmpty() || BoundConnections.all().stream().noneMatch(this::hasSnapshot)
                ? Optional.empty()
                : Optional.of(
                        "its transaction has already used the database, and at REPEATABLE READ on MySQL and MariaDB it keeps "
                                + "reading a snapshot from then. It would not see what other holders have committed. Take the lock before the "
                                + "transaction's first statement, or use READ COMMITTED. If the work makes no plain read, opt this lock out with "
                                + "freshReads = false or withoutFreshReads()");
    }

    private boolean hasSnapshot(Connection connection) {
        try {
            for (Map.Entry<Class<?>, String> driver : drivers.entrySet()) {
                if (connection.isWrapperFor(driver.getKey())) {
                    Object status = PropertyAccessorFactory.forBeanPropertyAccess(connection.unwrap(driver.getKey()))
                            .getPropertyValue(driver.getValue());
                    return (((Number) requireNonNull(status)).intValue() & IN_TRANSACTION) != 0
                            && connection.getTransactionIsolation() == Connection.TRANSACTION_REPEATABLE_READ;
                }
            }
        } catch (SQLException | BeansException e) {
            if (warned.compareAndSet(false, true)) {
                log.warn(
                        "Could not tell whether a transaction has a snapshot, so a lock that is taken after its first read is not refused",
                        e);
            }
        }
        return false;
    }
}
