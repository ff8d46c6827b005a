package io.github.redislock.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import lombok.AccessLevel;
import lombok.Getter;
import lombok.NoArgsConstructor;

/** An order for one item. */
@Entity
@Getter
@NoArgsConstructor(access = AccessLevel.PROTECTED)
class Purchase {

    @Id
    @GeneratedValue
    private long id;

    private long item;

    Purchase(long item) {
        this.item = item;
    }
}
