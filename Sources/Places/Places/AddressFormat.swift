import LocationModel

/// Puts the parts of an address in the order of its country's post.
package enum AddressFormat {
    private static let numberBeforeStreet = codes(
        "AE AU BD CA DZ EG FR GB GG GH HK IE IM IN JE JM KE LK LU MA MC MT MY NG NZ PH PK PR SA SG SN TH TN US VN ZA ZW"
    )
    private static let commaBeforeNumber = codes("BR BY ES KZ RU UA")
    private static let postcodeAfterState = codes("AU CA IN PR TH US")
    private static let postcodeAfterTown = codes("BD BR BY EG GB GG ID IE IM JE KZ LK LV MT NG NZ PK RU SA SG UA VN ZA")
    private static let largestFirst = codes("CN JP KP KR TW")

    package static func text(of place: Placemark) -> String? {
        let country = place.isoCountryCode ?? ""
        let (postcode, town, state) = (place.postalCode, place.locality, place.administrativeArea)
        let street = place.thoroughfare.flatMap { name in
            numberBeforeStreet.contains(country)
                ? joined([place.subThoroughfare, name], by: " ")
                : joined([name, place.subThoroughfare], by: commaBeforeNumber.contains(country) ? ", " : " ")
        }
        // A street and a postcode make the district and the state needless, where the post does not ask for them.
        let district = street == nil ? place.subLocality : nil
        let neededState = postcode == nil && state != town ? state : nil
        let lines: [String?]
        if largestFirst.contains(country), street != nil {
            lines = [place.country, postcode, state == town ? nil : state, town, place.subLocality, street]
        } else if country == "HU", street != nil {
            lines = [town, district, street, postcode, place.country]
        } else if country == "AU", postcode != nil {
            lines = [street, joined([place.subLocality ?? town, state, postcode], by: " "), place.country]
        } else if postcodeAfterState.contains(country) {
            lines = [
                street, district, town, joined([postcode == nil ? neededState : state, postcode], by: " "),
                place.country,
            ]
        } else if postcodeAfterTown.contains(country) {
            lines = [street, district, joined([town, postcode], by: " "), neededState, place.country]
        } else {
            lines = [street, district, joined([postcode, town], by: " "), neededState, place.country]
        }
        return joined(lines, by: ", ")
    }

    private static func joined(_ parts: [String?], by separator: String) -> String? {
        parts.compactMap(\.self).joined(separator: separator).nonEmpty
    }

    private static func codes(_ list: String) -> Set<String> { Set(list.split(separator: " ").map(String.init)) }
}
