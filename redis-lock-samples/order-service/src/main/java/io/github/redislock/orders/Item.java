package io.github.redislock.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import lombok.AccessLevel;
import lombok.Getter;
import lombok.NoArgsConstructor;

/** Something to sell. */
@Entity
@Getter
@NoArgsConstructor(access = AccessLevel.PROTECTED)
class Item {

    @Id
    private long id;

    private int stock;

    /** The fencing token of the latest holder that has worked on this item. */
    private long fence;

    Item(long id, int stock) {
        this.id = id;
        this.stock = stock;
    }
}
