"""Names sensor faults from readings: features, the HKELM, its tuners and a pond simulator."""
