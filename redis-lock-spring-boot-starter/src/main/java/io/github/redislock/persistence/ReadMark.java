package io.github.redislock.persistence;

import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.EntityEntryExtraState;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** When a session last read an entity. It hangs on Hibernate's own entry for that, and so lasts just as long. */
final class ReadMark implements EntityEntryExtraState {

    /** How many locks the session had seen when the entity was loaded, and when its row was last known to be current. */
    int loadedAt;

    int currentAt;

    /** Whether the session may have values that it wrote itself, which the database may have rounded or padded. */
    boolean written = true;

    /** False for an entity that the session inserted. */
    boolean wasLoaded;

    /** Hibernate keeps no loaded state for a read-only entity, though the application may change it in memory. */
    private @Nullable Object @Nullable [] readOnlyState;

    private @Nullable EntityEntryExtraState next;

    static ReadMark of(EntityEntry entry) {
        ReadMark mark = entry.getExtraState(ReadMark.class);
        if (mark == null) {
            mark = new ReadMark();
            entry.addExtraState(mark);
        }
        return mark;
    }

    void loaded(EntityEntry entry, Object entity, int locks) {
        loadedAt = locks;
        written = false;
        wasLoaded = true;
        current(entry, entity, locks);
    }

    void current(EntityEntry entry, Object entity, int locks) {
        currentAt = locks;
        readOnlyState = entry.getLoadedState() == null ? snapshot(entry.getPersister(), entity) : null;
    }

    /** Returns the state that the session takes the row to have. */
    @Nullable
    Object[] loadedState(EntityEntry entry, Object entity) {
        Object[] loaded = entry.getLoadedState();
        return loaded != null ? loaded : readOnlyState != null ? readOnlyState : snapshot(entry.getPersister(), entity);
    }

    @Override
    public void addExtraState(EntityEntryExtraState other) {
        if (next == null) {
            next = other;
        } else {
            next.addExtraState(other);
        }
    }

    @Override
    public <T extends EntityEntryExtraState> @Nullable T getExtraState(Class<T> type) {
        return next == null ? null : type.isInstance(next) ? type.cast(next) : next.getExtraState(type);
    }

    private static Object[] snapshot(EntityPersister persister, Object entity) {
        Object[] state = persister.getValues(entity);
        Type[] types = persister.getPropertyTypes();
        for (int i = 0; i < state.length; i++) {
            if (types[i] instanceof ComponentType && Values.isKnown(state[i])) {
                state[i] = types[i].deepCopy(state[i], persister.getFactory());
            }
        }
        return state;
    }
}
