/// What people write that GeoNames' files lack, or have only in some editions.
enum EverydayNames {
    /// Nicknames, and the names that countries have for themselves.
    static let countries = [
        "AE": ["UAE", "الإمارات"], "AT": ["Österreich"], "BE": ["België", "Belgique"], "BG": ["България"],
        "BR": ["Brasil"], "CH": ["Schweiz", "Suisse", "Svizzera"], "CI": ["Côte d'Ivoire"], "CN": ["中国", "中國"],
        "CZ": ["Czechia", "Czech Republic", "Česko"], "DE": ["Deutschland"], "DK": ["Danmark"], "EE": ["Eesti"],
        "EG": ["مصر"], "ES": ["España"], "FI": ["Suomi"], "GB": ["UK", "Great Britain", "Britain"],
        "GM": ["The Gambia"], "GR": ["Ελλάδα"], "HR": ["Hrvatska"], "HU": ["Magyarország"], "IE": ["Éire"],
        "IL": ["ישראל"], "IN": ["भारत"], "IR": ["ایران"], "IT": ["Italia"], "JP": ["日本"],
        "KR": ["Korea", "한국", "대한민국"], "LT": ["Lietuva"], "LV": ["Latvija"], "MA": ["Maroc", "المغرب"],
        "MK": ["North Macedonia"], "NL": ["Holland", "Netherlands", "The Netherlands", "Nederland"], "NO": ["Norge"],
        "NZ": ["Aotearoa"], "PL": ["Polska"], "RS": ["Srbija", "Србија"], "RU": ["Россия"], "SA": ["السعودية"],
        "SE": ["Sverige"], "SI": ["Slovenija"], "SK": ["Slovensko"], "SZ": ["Eswatini"], "TH": ["ประเทศไทย"],
        "TR": ["Türkiye", "Turkey"], "TW": ["台灣", "台湾"], "UA": ["Україна"],
        "US": ["US", "USA", "U.S.", "U.S.A.", "United States of America"], "VN": ["Việt Nam"],
    ]

    /// Postal codes of states that GeoNames numbers, where they are not the initials.
    static let stateCodes = [
        "AU.04": "QLD", "AU.06": "TAS", "AU.07": "VIC", "CA.01": "AB", "CA.03": "MB", "CA.05": "NL", "CA.08": "ON",
        "CA.09": "PE", "CA.10": "QC", "CA.11": "SK", "CA.12": "YT", "CA.14": "NU",
    ]

    /// What follows such a word tells a town from its namesakes.
    static let joiningWords = Set(
        "am an auf bei im in ob on upon under by sur sous en sul nad pod aan op".split(separator: " ").map {
            FoldedName(String($0))
        })

    /// First words that do not stand for a town: "Mount Washington" is not Mount Vernon in Washington.
    static let commonBeginnings = Set(
        """
        a al bad bay big cabo cape central city east el fort glen grand great isla la lake las le les little long los \
        lower mont monte mount new north nova nueva nuevo old point port porto puerto punta river saint sainte san \
        santa santo sao south the upper villa west
        """.split(separator: " ").map { FoldedName(String($0)) })
}
