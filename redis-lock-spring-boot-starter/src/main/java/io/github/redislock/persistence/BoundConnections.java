package io.github.redislock.persistence;

import io.github.redislock.DataGuard;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** Finds the database connections that this thread has now. It never makes the thread get one. */
public final class BoundConnections implements DataGuard {

    private static final boolean HIBERNATE = Stream.of(
                    "org.hibernate.Session", "org.springframework.orm.jpa.EntityManagerHolder")
            .allMatch(name -> ClassUtils.isPresent(name, BoundConnections.class.getClassLoader()));

    @Override
    public boolean keepsAConnection() {
        return !all().isEmpty();
    }

    static List<Connection> all() {
        Collection<Object> resources =
                TransactionSynchronizationManager.getResourceMap().values();
        if (resources.isEmpty()) {
            return List.of();
        }
        // The other kind of handle belongs to a JPA session, and would make that get a connection.
        Stream<Connection> plain = resources.stream()
                .filter(resource -> resource instanceof ConnectionHolder holder
                        && holder.getConnectionHandle() instanceof SimpleConnectionHandle)
                .map(holder -> ((ConnectionHolder) holder).getConnection());
        return Stream.concat(plain, HIBERNATE ? Sessions.connections() : Stream.empty())
                .filter(connection -> !isStillLazy(connection))
                .toList();
    }

    /** Spring's lazy proxy tells this in no other way. To wake it could send the work to the wrong database of several. */
    @SuppressWarnings("ObjectToString")
    private static boolean isStillLazy(Connection connection) {
        return connection instanceof ConnectionProxy && connection.toString().startsWith("Lazy Connection proxy");
    }
}
